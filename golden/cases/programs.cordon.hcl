read_only = ["."]

program "emacs" {
  read_write = ["~/.emacs.d"]
}
