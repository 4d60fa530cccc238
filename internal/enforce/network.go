package enforce

import (
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/policy/gapname"
	"github.com/cordonc/cordonc/policy"
)

// Unproxied warns of the entries that an emitted file leaves closed, because only a running proxy or supervisor can hold them.
func Unproxied(r *policy.Resolved) (warnings diag.List) {
	n := &r.Network
	warnings = Unasked(r, "this output cannot ask")
	if n.Shared() {
		return warnings
	}
	closed := func(at diag.Range, consequence string) {
		warnings.Add(diag.Warningf(at, "this output cannot hold a proxy, so %s", consequence).WithHint("use cordonc run"))
	}
	if n.AnyHost {
		closed(n.Deny.List[0].Entry.At, "to keep deny_hosts it closes the network")
	} else if len(n.Allow.List) > 0 {
		closed(n.Allow.List[0].Entry.At, "nothing in allow_hosts can be reached")
	}
	// On macOS the loopback is shared, and a profile names its ports.
	if r.Host.OS == host.Darwin {
		return warnings
	}
	if len(n.LoopbackPorts) > 0 {
		closed(n.LoopbackPorts[0].At, "nothing in loopback_ports can be reached")
	}
	if len(n.ListenPorts) > 0 {
		closed(n.ListenPorts[0].At, "the host cannot reach listen_ports")
	}
	return warnings
}

// OpenAbstractSockets reports the gap of a Linux sandbox that has the host's network and no Landlock scope.
// Cordon leaves these sockets open too, and its JSON cannot accept a gap, so there it is a warning.
func OpenAbstractSockets(r *policy.Resolved, cause string) diag.List {
	if !r.AllowNetwork {
		return nil
	}
	gap := AbstractSockets.At(r.Policy.AllowNetwork.At, "%s, so the host's abstract sockets are open to a command that shares its network", cause)
	if r.Form == gapname.GivenInCordonJSON {
		gap.Level = diag.Warning
	}
	return diag.List{gap}
}

// Unasked returns a warning for a target, or a machine, that refuses what the policy would ask about.
func Unasked(r *policy.Resolved, why string) diag.List {
	if !r.Policy.Ask.Block.On {
		return nil
	}
	return diag.List{diag.Warningf(r.Policy.Ask.Block.At, "%s, so all that the ask block covers is refused", why).
		WithHint("use cordonc run on Linux 5.19 or later, or grant what the command needs")}
}

// UnenforcedCode returns a warning for each block, for a command other than eval.
func UnenforcedCode(c policy.Code) (warnings diag.List) {
	for _, language := range c.Languages() {
		warning := diag.Warningf(c.Block(language).At, "only cordonc eval enforces a code block")
		warning.Detail = "here, " + string(language) + " code can do all that the rest of the policy allows"
		warnings.Add(warning.WithHint("to run a script under the guard: cordonc eval POLICY SCRIPT"))
	}
	return warnings
}
