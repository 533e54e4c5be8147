config:
  droidkiln:spec: images/android-15.yaml
  droidkiln:target: kvm-vm
  droidkiln:provider: gcp
  gcp:zone: us-central1-a
