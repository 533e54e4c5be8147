config:
  droidkiln:spec: images/android-15.yaml
