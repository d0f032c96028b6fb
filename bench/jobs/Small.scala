/** The same jobs as small.ts. */
object Small {
  val jobs: Peer.Jobs = Map("ten records" -> tenRecords)

  def tenRecords(run: Run): String =
    run.sc.parallelize(1 to 10, 2).map(n => (n % 3, n)).reduceByKey(_ + _, 2).values.collect().sorted.mkString(",")
}
