# A job for .gitlab-ci.yml. It expects a job named `build` that leaves dist/ as an artifact.
wheelgate:
  image:
    name: YOUR-REGISTRY/wheelgate # built from wheelgate's Dockerfile
    entrypoint: [""]
  needs: [build]
  script:
    - wheelgate check dist/ --output junit=wheelgate.xml --output html=wheelgate.html
  artifacts:
    when: always
    paths: [wheelgate.html]
    reports:
      junit: wheelgate.xml
