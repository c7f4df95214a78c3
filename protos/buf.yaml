version: v2
lint:
  use: [STANDARD, COMMENTS]
  # The directory is named for the Python package, since `deltos` is the SDK.
  except: [PACKAGE_DIRECTORY_MATCH]
