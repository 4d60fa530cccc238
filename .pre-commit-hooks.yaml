# Lint and golden always run, and take no file names: a module or rule that
# changed, or was deleted, bears on policies that did not.
- id: cordonc-lint
  name: cordonc lint
  description: Find mistakes in sandbox policies.
  entry: cordonc lint
  language: golang
  always_run: true
  pass_filenames: false
- id: cordonc-fmt
  name: cordonc fmt
  description: Lay out sandbox policies in the standard way.
  entry: cordonc fmt
  language: golang
  files: &policies (^|/)(policy|cordon|\.cordonc|[^/]*\.cordon)\.hcl$
- id: cordonc-golden
  name: cordonc golden
  description: Check that the goldens match what the policies mean and compile to.
  entry: cordonc golden
  language: golang
  always_run: true
  pass_filenames: false

# The same hooks, for a cordonc that is already installed.
- id: cordonc-lint-system
  name: cordonc lint
  description: Find mistakes in sandbox policies.
  entry: cordonc lint
  language: system
  always_run: true
  pass_filenames: false
- id: cordonc-fmt-system
  name: cordonc fmt
  description: Lay out sandbox policies in the standard way.
  entry: cordonc fmt
  language: system
  files: *policies
- id: cordonc-golden-system
  name: cordonc golden
  description: Check that the goldens match what the policies mean and compile to.
  entry: cordonc golden
  language: system
  always_run: true
  pass_filenames: false
