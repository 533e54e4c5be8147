config:
  droidkiln:spec: images/android-9-qemu.yaml
