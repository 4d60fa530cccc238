package lang

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/policyfile"
	"github.com/cordonc/cordonc/policy"
)

// limitRow is one attribute of a limits block, tied to its field.
type limitRow struct {
	name   string
	amount *int64
	at     *diag.Range
	unit
}

// unit is how one kind of amount is written.
type unit struct {
	example string
	parse   func(text string) (amount int64, ok bool)
	spell   func(amount int64) string
}

func units() (duration, size, count unit) {
	return unit{`a duration such as "30s" or "1h30m"`, parseDuration, spellDuration},
		unit{`a size such as "512MiB" or "2GB"`, parseSize, spellSize},
		unit{"a whole number such as 64", parseCount, func(n int64) string { return strconv.FormatInt(n, 10) }}
}

func limitRows(l *policy.Limits) []limitRow {
	duration, size, count := units()
	return []limitRow{
		{"wall_time", (*int64)(&l.WallTime.Value), &l.WallTime.At, duration},
		{"cpu_time", (*int64)(&l.CPUTime.Value), &l.CPUTime.At, duration},
		{"cpus", (*int64)(&l.CPUs.Value), &l.CPUs.At, unit{"a number from 0.01 to 65536 with at most three decimals, such as 1.5", parseCPUs, spellCPUs}},
		{"memory", (*int64)(&l.Memory.Value), &l.Memory.At, size},
		{"processes", (*int64)(&l.Processes.Value), &l.Processes.At, count},
		{"open_files", (*int64)(&l.OpenFiles.Value), &l.OpenFiles.At, count},
		{"file_size", (*int64)(&l.FileSize.Value), &l.FileSize.At, size},
		{"output_size", (*int64)(&l.OutputSize.Value), &l.OutputSize.At, size},
		{"tmpfs_size", (*int64)(&l.TmpfsSize.Value), &l.TmpfsSize.At, size},
	}
}

func decodeLimits(b *body, block *hclsyntax.Block) {
	var limits policy.Limits
	var names []string
	rows := limitRows(&limits)
	for _, row := range rows {
		names = append(names, row.name)
	}
	b.refuseBlocks(block)
	attrs := b.attributesOf(block, names...)
	for _, row := range rows {
		if v, given := givenIn(attrs, row.name); given {
			*row.amount, *row.at = b.amount(v, row.unit), v.at
		}
	}
	b.own = b.own.WithLimits(limits)
}

func (s *scope) amount(v value, u unit) int64 {
	if v.Type() == cty.Number {
		v.Value = numberText(v.Value)
	}
	amount, ok := int64(0), false
	if v.Type() == cty.String && len(v.AsString()) <= policyfile.MaxNumberBytes {
		amount, ok = u.parse(v.AsString())
	}
	if !ok {
		s.report(diag.Errorf(v.at, "%s must be %s", v.name, u.example))
	} else if amount <= 0 {
		s.report(diag.Errorf(v.at, "%s must be more than zero", v.name).WithHint("for no limit, leave it out"))
	}
	return amount
}

func parseDuration(text string) (int64, bool) {
	duration, err := time.ParseDuration(text)
	return int64(duration), err == nil
}

func parseSize(text string) (int64, bool) {
	size, err := humanize.ParseBigBytes(text)
	// The library drops commas, which would make "1,5GB" ten times what was meant.
	if err != nil || strings.Contains(text, ",") || !size.IsInt64() {
		return 0, false
	}
	return size.Int64(), true
}

func parseCount(text string) (int64, bool) {
	count, err := strconv.ParseInt(text, 10, 64)
	return count, err == nil
}

// parseCPUs starts at 0.01, because Linux takes no quota below a millisecond.
func parseCPUs(text string) (int64, bool) {
	cpus, err := strconv.ParseFloat(text, 64)
	thousandths := math.Round(cpus * float64(policy.OneCPU))
	return int64(thousandths), err == nil && (cpus == 0 || cpus >= 0.01 && cpus <= 1<<16) && thousandths/float64(policy.OneCPU) == cpus
}

func spellCPUs(amount int64) string { return policy.MilliCPUs(amount).String() }

func spellDuration(amount int64) string {
	text := time.Duration(amount).String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	return strconv.Quote(strings.Replace(text, "h0m", "h", 1))
}

func spellSize(amount int64) string { return strconv.Quote(policy.Bytes(amount).String()) }

func printLimits(out *printer, p policy.Policy) {
	if p.Limits == (policy.Limits{}) {
		return
	}
	out.block("limits", func() {
		for _, row := range limitRows(&p.Limits) {
			if *row.amount != 0 {
				out.at = *row.at
				out.set(row.name, row.spell(*row.amount))
			}
		}
	})
}
