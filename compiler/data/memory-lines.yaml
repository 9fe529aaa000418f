# How each engine logs what its weights took. `results/footprints.py` says what each key is.

sglang:  # its GB are GiB
  free: 'Load weight begin\. avail mem=(?P<gib>\d+\.\d+) GB'
  weights: 'Load weight end\..{0,80}?type=(?P<model>\w+),.{0,200}?mem usage=(?P<gib>\d+\.\d+) GB'

vllm:  # its one figure includes any draft
  free: 'Free memory on device (?:\S+ )?\([\d.]+/(?P<gib>\d+\.\d+) GiB\)'
  is-free-total: true
  weights: 'Model loading took (?P<gib>\d+\.\d+) ?GiB'
