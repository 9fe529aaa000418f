# The scripts that install a component at the version that the row names. A project adds its own under
# `installers` in infx.yaml, in the same form.
#
#   field     the row's field that names the component and its version
#   name      the component that the script installs
#   optional  a row without that component is left alone, and is not an error

scripts:
  vllm-router.sh: {field: router, name: vllm-router}
  glm5.3-tilert-rocm.sh: {field: router, name: tilert-pd-router}
  infera-sglang.sh: {field: router, name: infera-router}
  tokenspeed-nightly.sh: {field: router, name: smg}
  tokenspeed-nightly-rocm.sh: {field: router, name: smg, optional: true}
  vllm-mooncake.sh: {field: kv-offload-backend, name: mooncake}

# The routers that SETUP_PIP_PACKAGES may install.
pip-routers: [vllm-router]
