# ddp, with DeepSpeed sharding the gradient and the optimiser's state.
defaults: [ddp, _self_]

name: zero2
