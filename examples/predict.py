"""Answer raw lines on standard input with TensorFlow alone: predict.py EXPORT_FOLDER."""

import sys

import tensorflow as tf

model = tf.saved_model.load(sys.argv[1])
answers = model.signatures["serving_default"](lines=tf.constant(sys.stdin.buffer.readlines()))
print("predictions", *answers["output_0"].numpy().ravel())
