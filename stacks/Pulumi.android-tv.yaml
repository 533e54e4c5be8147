config:
  droidkiln:spec: images/android-tv.yaml
