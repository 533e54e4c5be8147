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
  real-android:
    # GitHub's Linux runners have KVM.
    runs-on: ubuntu-latest
    timeout-minutes: 300
    strategy:
      fail-fast: false
      matrix:
        target: [qemu, docker, kvm-vm]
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
