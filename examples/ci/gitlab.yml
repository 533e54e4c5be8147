# A .gitlab-ci.yml for a project that has droidkiln in its package.json. It needs a shell runner with
# KVM, Docker, skopeo and Node. Set ANDROID_LICENSE to the id of the licence that you accept.
android-tests:
  tags: [kvm]
  timeout: 45m
  variables:
    CACHE: oci://$CI_REGISTRY_IMAGE/droidkiln-cache
    DOCKER_CONFIG: $CI_PROJECT_DIR.tmp/docker
  before_script:
    - echo "$CI_REGISTRY_PASSWORD" | docker login --username "$CI_REGISTRY_USER" --password-stdin "$CI_REGISTRY"
    - npm ci
  script:
    - ./gradlew assembleDebug
    - npx droidkiln build device.yaml --accept-license "$ANDROID_LICENSE" --cache-from "$CACHE" --cache-to "$CACHE"
    # The image's name is the `name` in device.yaml.
    - npx droidkiln run --image shop --artifacts droidkiln-artifacts -- ./gradlew connectedDebugAndroidTest
  artifacts:
    when: on_failure
    paths: [droidkiln-artifacts]
