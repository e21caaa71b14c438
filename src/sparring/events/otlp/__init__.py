"""Tool calls read from the OpenTelemetry spans that an app exports."""
