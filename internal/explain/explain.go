// Package explain lists what a resolved policy says, and what a target makes of each entry.
package explain

import (
	"cmp"
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/internal/policy/gapname"
	"github.com/cordonc/cordonc/policy"
)

// Status is what a target makes of an entry.
type Status string

// The statuses.
const (
	Enforced      Status = "enforced"
	FromImage     Status = "supplied by the image"
	LeftToLaunch  Status = "left to the launcher"
	OnlyUnderRun  Status = "closed except under run"
	OutsideDomain Status = "outside the domain"
	OnlyInEval    Status = "outside the domain; only eval enforces it"
	Stricter      Status = "not applied; the target is stricter"
	OpenGap       Status = "gap"
	AcceptedGap   Status = "accepted gap"
)

// Entry is one thing that a resolved policy says.
type Entry struct {
	Section string `json:"section"`
	Subject string `json:"subject"`
	Effect  string `json:"effect"`
	// Depth counts the entries whose paths contain this one's.
	Depth int `json:"depth,omitzero"`
	// Implied is true if no line of the user's asks for the entry.
	Implied bool       `json:"implied,omitzero"`
	At      diag.Range `json:"at,omitzero"`
	// Status is set if there is a target, and Gaps if that is a gap.
	Status Status   `json:"status,omitzero"`
	Gaps   []string `json:"gaps,omitzero"`
}

// Domain says what a target does with the entries that are not gaps. A part that is left out is outside the domain.
type Domain struct {
	Files, Hosts, Ports, DeniedHosts, Ask, Environment, Process, Syscalls, Limits, MachServices Status
	// SystemFiles takes the place of Files for the baseline's programs and libraries, if it is set.
	SystemFiles Status
	// CallersSession takes the place of Process for new_session = false, if it is set.
	CallersSession Status
	// Addresses, if set, replaces Hosts for the entries that are addresses. ListenPorts, if set, replaces Ports for the command's servers.
	Addresses, ListenPorts Status
}

// Entries lists a policy by section. With a nil domain, no entry has a status.
func Entries(r *policy.Resolved, domain *Domain) (all []Entry) {
	d := cmp.Or(domain, new(Domain))
	sections := []struct {
		name    string
		entries []Entry
		status  Status
	}{
		{"files", systemEntries(r), lists.Either(r.Baseline, cmp.Or(d.SystemFiles, d.Files), d.Files)},
		{"files", fileEntries(r), d.Files},
		{"network", hostEntries(r, d.Addresses), d.Hosts},
		{"network", endpointEntries(r), d.Hosts},
		{"network", portEntries(r, d.ListenPorts), d.Ports},
		{"network", deniedHostEntries(r), d.DeniedHosts},
		{"ask", askEntries(r), d.Ask},
		{"environment", environmentEntries(r), d.Environment},
		{"environment", credentialEntries(r), d.Environment},
		{"process", workingDirEntries(r), d.Process},
		{"process", sessionEntries(r), lists.Either(r.NewSession, d.Process, cmp.Or(d.CallersSession, d.Process))},
		{"syscalls", syscallEntries(r), d.Syscalls},
		{"limits", limitEntries(r), d.Limits},
		{"mach services", nameEntries(r.MachServices, "allowed"), d.MachServices},
		{"elixir code", elixirEntries(r), OnlyInEval},
		{"javascript code", javaScriptEntries(r), OnlyInEval},
		{"accepted gaps", nameEntries(r.AcceptGaps, "accepted"), OutsideDomain},
		{"expectations", expectEntries(r), OutsideDomain},
	}
	for _, section := range sections {
		for _, entry := range section.entries {
			entry.Section, entry.Implied = section.name, entry.Implied || entry.At.File == nil
			if section.status == OnlyUnderRun && r.Network.Shared() {
				entry.Status = Enforced
			} else if domain != nil {
				entry.Status = cmp.Or(entry.Status, section.status, OutsideDomain)
			}
			all = append(all, entry)
		}
	}
	return all
}

// MarkGaps puts each gap that an emitter reported on its entries. It also returns the diagnostics that are not gaps.
func MarkGaps(entries []Entry, diags diag.List, enforcer gapname.Enforcer, accepted gapname.Acceptances) (_ []Entry, rest diag.List) {
	byPlace := map[diag.Range][]int{}
	for i, entry := range entries {
		if entry.At.File != nil {
			byPlace[entry.At] = append(byPlace[entry.At], i)
		}
	}
	for _, d := range diags.Sorted() {
		if !d.Gap {
			rest.Add(d)
			continue
		}
		places := byPlace[d.At]
		if places == nil {
			places = []int{len(entries)}
			entries = append(entries, Entry{Section: "other gaps", Subject: d.Message, At: d.At})
		}
		open := !accepted.Cover(enforcer, enforce.GapOf(d))
		for _, i := range places {
			entry := &entries[i]
			if !slices.Contains(entry.Gaps, d.Code) {
				entry.Gaps = append(entry.Gaps, d.Code)
			}
			if open {
				entry.Status = OpenGap
			} else if entry.Status != OpenGap {
				entry.Status = AcceptedGap
			}
		}
	}
	return entries, rest
}
