# @package _global_
defaults: [/recipe/agent/full@_global_]
