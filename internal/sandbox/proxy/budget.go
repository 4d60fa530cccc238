package proxy

// budget bounds the descriptors that a server has open. It shares RLIMIT_NOFILE with
// the supervisor, without which the sandbox could not open a file.
type budget struct {
	// These are semaphores: clients counts the connections that are being served, and pipes the streams that are being spliced.
	clients, pipes chan struct{}
}

// newBudget leaves a quarter of the limit to the supervisor, and some to the rest of the runner.
func newBudget(limit int) budget {
	const runner = 64
	pipes := limit / 64
	// A client takes two sockets, and more while its host is looked up and dialled.
	clients := max((limit*3/4-runner-2*pipes)*2/5, 1)
	return budget{clients: make(chan struct{}, clients), pipes: make(chan struct{}, pipes)}
}

// takePipe reports whether one more stream may be spliced. If so, returnPipe has to follow.
func (b budget) takePipe() bool {
	select {
	case b.pipes <- struct{}{}:
		return true
	default:
		return false
	}
}

func (b budget) returnPipe() { <-b.pipes }
