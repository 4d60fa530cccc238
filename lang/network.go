package lang

import (
	"math"
	"strconv"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/policy"
)

func portsRow(name string, field func(*policy.Policy) *[]policy.Port) attributeRow {
	return attributeRow{
		name:   name,
		decode: func(b *body, attr attribute) { *field(&b.own) = attr.ports() },
		print: func(out *printer, name string, p policy.Policy) {
			var items []string
			for _, port := range *field(&p) {
				items, out.at = append(items, strconv.Itoa(int(port.Number))), port.At
			}
			out.list(name, items)
		},
	}
}

func (a attribute) ports() (ports []policy.Port) {
	for _, entry := range a.list() {
		switch number, ok := a.integer(entry); {
		case !ok:
		case number < 1 || number > math.MaxUint16:
			a.report(diag.Errorf(entry.at, "a port is a number from 1 to 65535"))
		default:
			ports = append(ports, policy.Port{Number: uint16(number), At: entry.at})
		}
	}
	return ports
}
