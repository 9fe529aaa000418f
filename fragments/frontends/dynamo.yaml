# One Dynamo frontend. It installs the row's router version, so the published label cannot go stale.
frontend: {type: dynamo, enable_multiple_frontends: false}
dynamo:
  source:
    pypi: ${{ point.router.version }}
