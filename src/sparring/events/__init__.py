"""What the app did: the recorder's listener and the OTLP receiver."""
