version: 1
engine: sglang
ignore: {sglang-hicache-without-radix: our image patches it}
refusals:
  symmetric-memory:
    when: [--enable-symm-mem, tp > 4]
    images: ["*:tuned"]
    reason: symmetric memory hangs at TP {tp} on our fabric
    fix: delete enable-symm-mem
    example: {args: {enable-symm-mem: true, tp-size: 8}}
