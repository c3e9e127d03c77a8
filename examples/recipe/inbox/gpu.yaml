# @package _global_
defaults: [/recipe/agent/gpu@_global_]
