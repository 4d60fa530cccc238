package run

func filterStopsBwrap() error { return nil }
