# Put this in .github/workflows/ of your app, with OWNER as the account that has droidkiln.
name: android tests

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: ./gradlew assembleDebug
      - uses: OWNER/droidkiln@main
        with:
          spec: device.yaml
          # Read it first: `droidkiln license android-sdk-license`.
          accept-licenses: ${{ vars.ANDROID_LICENSES }}
          run: ./gradlew connectedDebugAndroidTest
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          path: droidkiln-artifacts
