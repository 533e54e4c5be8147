config:
  droidkiln:spec: images/android-11.yaml
