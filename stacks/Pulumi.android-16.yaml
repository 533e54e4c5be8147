config:
  droidkiln:spec: images/android-16.yaml
