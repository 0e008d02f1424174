"""Run an exported model on raw lines, with TensorFlow alone and no rowcast.

    python examples/predict.py EXPORT_FOLDER < LINES

EXPORT_FOLDER is the one that train_keras.py wrote. LINES are rows of its data without the label.
"""

import sys

import tensorflow as tf

model = tf.saved_model.load(sys.argv[1])
answers = model.signatures["serving_default"](lines=tf.constant(sys.stdin.buffer.readlines()))
print("predictions", *answers["output_0"].numpy().ravel())
