package supervise

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// pool keeps as few workers listening as will do, because the kernel wakes all of them for each call.
// One is enough, until several threads of the command call at once or a call blocks.
type pool struct {
	mutex   sync.Mutex
	workers []*worker
	running sync.WaitGroup
	// started counts the workers up to most. Up to parallel of them serve calls that do not block.
	started        int
	most, parallel int
	// spare is where workers wait that are not needed.
	spare chan struct{}

	// active counts the workers that are neither spare nor known to be blocked, and listening those of them that have no call.
	active, listening atomic.Int32
	received          atomic.Uint64
	// alternation rises while successive calls come from different threads. It is only an estimate.
	lastCaller  atomic.Uint32
	alternation atomic.Int32
	// watching is false while [Supervisor.watchWorkers] waits for alarm.
	watching atomic.Bool
	alarm    chan struct{}
}

func (p *pool) init() {
	// A blocked worker holds up to four descriptors, and the proxy leaves the supervisor a quarter of all.
	var files unix.Rlimit
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &files)
	p.most = int(min(max(files.Cur/20, 4), 1024))
	p.parallel = min(runtime.GOMAXPROCS(0), p.most/16+1, 8)
	p.spare, p.alarm = make(chan struct{}), make(chan struct{}, 1)
}

// recruit has one more worker listen, and reports whether there was one to be had.
func (s *Supervisor) recruit() bool {
	p := &s.pool
	select {
	case p.spare <- struct{}{}:
		p.active.Add(1)
		return true
	default:
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.started == p.most {
		return false
	}
	p.started++
	p.active.Add(1)
	p.running.Add(1)
	onUnprivilegedThread(func(err error) {
		defer p.running.Done()
		if err == nil {
			err = s.work()
		}
		if err != nil {
			s.fail(err)
		}
	})
	return true
}

func (p *pool) add(w *worker) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.workers = append(p.workers, w)
}

func (p *pool) remove(w *worker) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.workers = slices.DeleteFunc(p.workers, func(other *worker) bool { return other == w })
}

// each visits the workers, whose threads cannot end meanwhile.
func (p *pool) each(visit func(*worker)) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, w := range p.workers {
		visit(w)
	}
}

const mostAlternation = 256

// noteCall counts a call that a worker has received, and recruits another if callers seem to be queueing.
func (s *Supervisor) noteCall(thread uint32) {
	p := &s.pool
	p.received.Add(1)
	if !p.watching.Load() && !p.watching.Swap(true) {
		select {
		case p.alarm <- struct{}{}:
		default:
		}
	}
	level := p.alternation.Load()
	if p.lastCaller.Swap(thread) == thread {
		p.alternation.Store(max(level-1, 0))
		return
	}
	p.alternation.Store(min(level+4, mostAlternation))
	if level > mostAlternation/2 && p.listening.Load() == 0 && int(p.active.Load()) < p.parallel {
		s.recruit()
	}
}

// dismisses reports whether a worker that has finished a call is now spare.
func (p *pool) dismisses() bool {
	active := p.active.Load()
	needed := active == 1 || int(active) <= p.parallel && p.alternation.Load() > 0
	return !needed && p.listening.Load() > 0 && p.active.CompareAndSwap(active, active-1)
}

// standAside runs something that is expected to block, while another worker serves.
// It reports false, without running it, if this is the last worker that there can be.
func (w *worker) standAside(wait func()) bool {
	defer w.pool.active.Add(1)
	if w.pool.active.Add(-1) <= 0 && !w.recruit() {
		return false
	}
	w.closeCaches()
	wait()
	return true
}

// watchWorkers looks after calls that take long: it replaces a worker that has blocked unexpectedly,
// and ends an open whose caller has a signal. It sleeps while the command makes no calls.
func (s *Supervisor) watchWorkers() {
	const interval = 10 * time.Millisecond
	p := &s.pool
	for seen := uint64(0); ; {
		var next <-chan time.Time
		if p.watching.Load() {
			next = time.After(interval)
		}
		select {
		case <-s.ctx.Done():
			return
		case <-p.alarm:
			continue
		case <-next:
		}
		opening := false
		p.each(func(w *worker) { opening = w.opening.check(s.listener) || opening })
		now := p.received.Load()
		switch {
		case now != seen:
			seen = now
		case p.listening.Load() == 0:
			s.recruit()
		case !opening:
			p.watching.Store(false)
			if p.received.Load() != seen {
				p.watching.Store(true)
			}
		}
	}
}

// stop interrupts the workers until they have ended, and reports whether all did within a second.
func (p *pool) stop() bool {
	stopped := make(chan struct{})
	go func() {
		p.running.Wait()
		close(stopped)
	}()
	for range 1000 {
		p.each(func(w *worker) { w.opening.abort() })
		select {
		case <-stopped:
			return true
		case <-time.After(time.Millisecond):
		}
	}
	return false
}
