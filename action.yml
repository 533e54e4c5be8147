name: droidkiln
description: Builds an Android image from a spec, with its stages cached, and runs a command against a device
branding: { icon: smartphone, color: orange }

inputs:
  spec:
    description: The spec's path
    required: true
  run:
    description: A bash script. ANDROID_SERIAL names its device. Without it, the image is only built.
    default: ""
  accept-licenses:
    description: The ids of the SDK licences that you accept, such as android-sdk-license
    default: ""
  cache:
    description: oci://REGISTRY/NAME, after a `docker login`. By default, GitHub's own cache is used.
    default: ""
  artifacts:
    description: Where logcat and a screenshot go if the script fails
    default: droidkiln-artifacts

outputs:
  image:
    description: The image's id
    value: ${{ steps.build.outputs.image }}

runs:
  using: composite
  steps:
    - name: Install droidkiln
      id: install
      shell: bash
      working-directory: ${{ github.action_path }}
      run: node scripts/setup/bootstrap.js action install
    - if: inputs.cache == ''
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/droidkiln-cache
        # No APK is in the key, so a new one finds the first boot and adds nothing to the cache.
        key: droidkiln-${{ runner.arch }}-${{ hashFiles(inputs.spec, '**/*.lock.json') }}-${{ steps.install.outputs.revision }}
    - name: Build the image
      id: build
      shell: bash
      env:
        INPUT_SPEC: ${{ inputs.spec }}
        INPUT_LICENSES: ${{ inputs.accept-licenses }}
        INPUT_CACHE: ${{ inputs.cache || format('{0}/droidkiln-cache', runner.temp) }}
      working-directory: ${{ github.action_path }}
      run: node scripts/setup/bootstrap.js action build
    - if: inputs.run != ''
      name: Run the script
      shell: bash
      env:
        IMAGE: ${{ steps.build.outputs.image }}
        ARTIFACTS: ${{ inputs.artifacts }}
        SCRIPT: ${{ inputs.run }}
      run: droidkiln run --image "$IMAGE" --artifacts "$ARTIFACTS" -- bash -eo pipefail -c "$SCRIPT"
