# zero2, with the weights sharded too during passes with gradient.
defaults: [ddp, _self_]

name: zero3
