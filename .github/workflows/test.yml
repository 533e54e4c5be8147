name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    container:
      image: debian:13
      # The tests make namespaces and start a Docker engine, whose data cannot lie on an overlay.
      options: --privileged --init
      volumes:
        - /tmp
    env:
      # A stand-in for either of Pulumi's plugins is an error.
      DROIDKILN_OFFICIAL_PLUGINS: "1"
    steps:
      - name: Install Node and git
        run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git nodejs npm
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: npm test
