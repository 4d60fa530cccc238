// Package lsp is a language server for policies. It checks them through the root package, as lint does.
//
// One goroutine handles every message in order. Policies are checked only when no
// message is waiting, so a burst of edits is checked once.
package lsp

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"time"

	"github.com/cordonc/cordonc/docs"
)

// typingPause is how long after the last edit the policies are checked again from the disk.
const typingPause = 500 * time.Millisecond

// ErrNoShutdown is for an exit that the protocol answers with the status 1.
var ErrNoShutdown = errors.New("the editor said exit before shutdown")

type server struct {
	sender
	ctx     context.Context
	log     io.Writer
	version string
	terms   []docs.Term

	initialized, shutDown bool
	// documents has the open files.
	documents map[documentURI]*document
	// unpublished is true if diagnostics may have changed since they were last sent.
	unpublished bool
	presets     presetFiles
}

// Serve answers an editor until it says exit or closes the input. Faults that no reply can carry go to log.
func Serve(ctx context.Context, in io.Reader, out, log io.Writer, version string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s := &server{sender: sender{out: out}, ctx: ctx, log: log, version: version, terms: docs.Terms(), documents: map[documentURI]*document{}}
	defer s.presets.remove()

	const readAhead = 256
	queue := make(chan message, readAhead)
	var readErr error
	go func() {
		defer close(queue)
		readErr = readInto(ctx, queue, bufio.NewReader(in))
	}()
	interrupted := func() bool { return len(queue) > 0 || s.shutDown }
	var paused <-chan time.Time
	for s.err == nil {
		if s.unpublished {
			s.checkAndPublish(interrupted)
			paused = time.After(typingPause)
		}
		select {
		case <-paused:
			s.recheck(interrupted)
		case <-ctx.Done():
			return nil
		case m, open := <-queue:
			switch {
			case !open:
				return readErr
			case m.Method != "exit":
				s.handle(m)
			case s.shutDown:
				return nil
			default:
				return ErrNoShutdown
			}
		}
	}
	return s.err
}

func readInto(ctx context.Context, queue chan<- message, in *bufio.Reader) error {
	for {
		m, err := readMessage(in)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("cannot read from the editor: %w", err)
		}
		select {
		case queue <- m:
		case <-ctx.Done():
			return nil
		}
	}
}

func (s *server) handle(m message) {
	if m.fault != nil {
		s.reply(m.ID, nil, m.fault)
		return
	} else if m.Method == "" {
		return
	}
	var result any
	fault := &rpcError{internalError, "cordonc failed; its log has the details"}
	s.logPanics(func() { result, fault = s.dispatch(m) })
	if m.ID != nil {
		s.reply(m.ID, result, fault)
	} else if fault != nil && fault.Code == invalidParams {
		fmt.Fprintf(s.log, "%s: %s\n", m.Method, fault.Message)
	}
}

// logPanics logs a panic, so that a fault with one text does not end the editor's session.
func (s *server) logPanics(work func()) {
	defer func() {
		if thrown := recover(); thrown != nil {
			fmt.Fprintf(s.log, "panic: %v\n%s", thrown, debug.Stack())
		}
	}()
	work()
}

func (s *server) dispatch(m message) (any, *rpcError) {
	switch {
	case s.shutDown:
		return nil, &rpcError{invalidRequest, "the server has been shut down"}
	case m.Method == "initialize":
		s.initialized = true
		return map[string]any{"capabilities": json.RawMessage(capabilities), "serverInfo": map[string]string{"name": "cordonc", "version": s.version}}, nil
	case !s.initialized:
		return nil, &rpcError{notInitialized, "initialize must come first"}
	case m.Method == "shutdown":
		s.shutDown = true
		return nil, nil
	case m.Method == "workspace/didChangeWatchedFiles":
		s.forgetDisk()
		return nil, nil
	}
	method := s.documentMethod(m.Method)
	if method == nil {
		return nil, &rpcError{methodNotFound, "there is no method " + m.Method}
	}
	var params documentParams
	if err := json.Unmarshal(m.Params, &params); err != nil {
		return nil, &rpcError{invalidParams, err.Error()}
	}
	if m.Method == "textDocument/didOpen" {
		s.add(params.TextDocument.URI)
	}
	if doc := s.documents[params.TextDocument.URI]; doc != nil {
		return method(doc, params), nil
	}
	return nil, nil
}

type documentMethod func(*document, documentParams) any

func (s *server) documentMethod(name string) documentMethod {
	switch name {
	case "textDocument/didOpen":
		return notification(s.didOpen)
	case "textDocument/didChange":
		return notification(s.didChange)
	case "textDocument/didSave":
		return notification(func(*document, documentParams) { s.forgetDisk() })
	case "textDocument/didClose":
		return notification(s.didClose)
	case "textDocument/completion":
		return request(s.complete)
	case "textDocument/hover":
		return request(s.hover)
	case "textDocument/definition":
		return request(s.definition)
	case "textDocument/formatting":
		return request(format)
	case "textDocument/codeAction":
		return request(s.codeActions)
	}
	return nil
}

func notification(handle func(*document, documentParams)) documentMethod {
	return func(doc *document, params documentParams) any {
		handle(doc, params)
		return nil
	}
}

func request[Result any](handle func(*document, documentParams) Result) documentMethod {
	return func(doc *document, params documentParams) any { return handle(doc, params) }
}
