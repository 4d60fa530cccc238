package run

import "github.com/cordonc/cordonc/diag"

func (s *session) prepareLinux() (launcherFunc, diag.List) {
	return nil, diag.List{diag.Errorf(diag.Range{}, "the policy was resolved for Linux")}
}
