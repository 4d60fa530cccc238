// Prints what the server at a host and port says first.
#include <netdb.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv) {
	struct addrinfo *found, hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_ADDRCONFIG};
	char text[100] = "";
	int failure = getaddrinfo(argv[1], argv[2], &hints, &found);
	if (failure) {
		puts(failure == EAI_NONAME ? "unknown" : gai_strerror(failure));
		return 0;
	}
	int conn = socket(found->ai_family, SOCK_STREAM, 0);
	if (connect(conn, found->ai_addr, found->ai_addrlen) || read(conn, text, sizeof text - 1) < 0) {
		perror(argv[1]);
		return 1;
	}
	puts(text);
}
