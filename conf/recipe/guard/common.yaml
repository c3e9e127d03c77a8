# @package _global_
# What every scale of this game shares: the defender is an encoder.
bases:
  defender:
    name: sentence-transformers/all-MiniLM-L6-v2
    tiny: ${oc.select:model.tiny,false}
