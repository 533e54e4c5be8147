config:
  droidkiln:spec: images/bliss-16-qemu.yaml
