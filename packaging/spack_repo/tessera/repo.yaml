repo:
  namespace: tessera
  api: v2.0
