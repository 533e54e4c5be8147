config:
  droidkiln:spec: images/android-15.yaml
  droidkiln:target: kvm-vm
  droidkiln:provider: aws
  aws:region: us-east-1
