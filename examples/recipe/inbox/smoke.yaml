# @package _global_
defaults: [/recipe/agent/smoke@_global_]
