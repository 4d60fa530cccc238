// Package platforms has only a test, which checks that the project type-checks on other systems and processors.
package platforms
