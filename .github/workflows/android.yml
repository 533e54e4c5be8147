name: android

on:
  workflow_dispatch:
    inputs:
      license:
        description: The id of the SDK licence that you accept, such as android-sdk-license
        required: true

permissions:
  contents: read

jobs:
  in-a-container:
    # GitHub's Linux runners have KVM.
    runs-on: ubuntu-latest
    timeout-minutes: 300
    strategy:
      fail-fast: false
      matrix:
        target: [qemu, docker]
    container:
      image: debian:13
      options: --privileged --init --device /dev/kvm
      volumes:
        - /tmp
    env:
      DROIDKILN_TEST_ACCEPT_LICENSE: ${{ inputs.license }}
      TARGET: ${{ matrix.target }}
    steps:
      - name: Install Node and git
        run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git nodejs npm
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: npm run test:android -- "--target=$TARGET"

  kvm-vm:
    # It needs systemd, so it installs on the runner itself, which is thrown away afterwards.
    runs-on: ubuntu-latest
    timeout-minutes: 120
    env:
      DROIDKILN_TEST_ACCEPT_LICENSE: ${{ inputs.license }}
      DROIDKILN_TEST_VM_HOST: runner@localhost
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Admit this user by SSH, and allow user namespaces
        run: |
          ssh-keygen -t ed25519 -N "" -f ~/.ssh/id_ed25519
          cat ~/.ssh/id_ed25519.pub >> ~/.ssh/authorized_keys
          echo "localhost $(cat /etc/ssh/ssh_host_ed25519_key.pub)" >> ~/.ssh/known_hosts
          sudo systemctl start ssh
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: npm run test:android -- --target=kvm-vm
