# Installs devices on a KVM host of your own. Set droidkiln:sshHost and droidkiln:acceptLicenses first;
# with no host, it installs on this machine. See docs/vm.md.
config:
  droidkiln:spec: images/android-15.yaml
  droidkiln:target: kvm-vm
  droidkiln:provider: ssh
