read_only  = [optional("~/.toolrc")]
read_write = [ensure_dir("~/.cache/tool")]
