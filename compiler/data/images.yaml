# The helper images that jobs run beside the engine, by the names that recipes and `helper-dirs` use.
nginx: nginx:1.27.4
dcgm-exporter: nvcr.io/nvidia/k8s/dcgm-exporter:4.6.0-4.8.3-distroless
