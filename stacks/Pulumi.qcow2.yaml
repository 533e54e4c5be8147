config:
  droidkiln:spec: images/android-15.yaml
  droidkiln:target: kvm-vm
  droidkiln:provider: qcow2
