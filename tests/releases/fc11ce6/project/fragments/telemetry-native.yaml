telemetry: {enabled: true}
