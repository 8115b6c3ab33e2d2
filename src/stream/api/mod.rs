mod pipe;
mod stream;
mod tcp;
mod tty;
