# @package _global_
defaults: [/recipe/agent/laptop@_global_]
