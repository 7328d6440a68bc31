#!/bin/sh
exec ./unit "$@"
