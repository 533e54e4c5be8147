config:
  droidkiln:spec: images/android-15-atd.yaml
