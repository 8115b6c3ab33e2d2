#include "cluster.h"

static const char usage[] =
    "usage: cluster [--shared] [visit|stay|kill]...\n"
    "Serves on a free loopback port, until interrupted or until a client has taken these steps.\n"
    "  --shared  workers accept on one listening socket, instead of being handed connections\n"
    "  visit     connect, read the greeting and leave\n"
    "  stay      connect and keep the worker busy\n"
    "  kill      connect and kill the worker that answers\n";

static bool are_steps(char** words) {
  for (; *words; words++)
    if (strcmp(*words, "visit") && strcmp(*words, "stay") && strcmp(*words, "kill")) return false;
  return true;
}

int main(int argc, char** argv) {
  signal(SIGPIPE, SIG_IGN);  // A peer that has died gives an error, not a signal.
  setlinebuf(stdout);

  char** words = argv + 1;
  bool shared = *words && strcmp(*words, "--shared") == 0;
  if (shared) words++;

  int number;
  if (*words && sscanf(*words, "--worker=%d", &number) == 1) {
    start_worker(number);
  } else if (are_steps(words)) {
    static struct sockaddr_in address;
    start_primary(shared, &address);
    printf("listening on 127.0.0.1:%d\n", ntohs(address.sin_port));
    if (*words) start_client(&address, words, stop_primary);
  } else {
    fputs(usage, stderr);
    return 2;
  }
  run_to_the_end();
}
